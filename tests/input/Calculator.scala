// A workload for the Scala compiler: patterns, implicits, type constructors, closures and collections.
package calculator

import scala.annotation.tailrec

sealed trait Term
final case class Number(value: BigDecimal) extends Term
final case class Name(text: String) extends Term
final case class Apply(operator: Char, left: Term, right: Term) extends Term

trait Chain[F[_]] {
  def unit[A](value: A): F[A]
  def bind[A, B](source: F[A])(next: A => F[B]): F[B]
}

object Calculator {
  implicit val optional: Chain[Option] = new Chain[Option] {
    def unit[A](value: A): Option[A] = Some(value)
    def bind[A, B](source: Option[A])(next: A => Option[B]): Option[B] = source.flatMap(next)
  }

  def evaluate[F[_]](term: Term, lookUp: String => F[BigDecimal])(implicit chain: Chain[F]): F[BigDecimal] =
    term match {
      case Number(value) => chain.unit(value)
      case Name(text) => lookUp(text)
      case Apply(operator, left, right) =>
        chain.bind(evaluate(left, lookUp)) { a =>
          chain.bind(evaluate(right, lookUp))(b => chain.unit(if (operator == '+') a + b else a * b))
        }
    }

  @tailrec
  def parse(words: List[String], stack: List[Term] = Nil): Either[String, Term] = (words, stack) match {
    case (Nil, List(term)) => Right(term)
    case ((word @ ("+" | "*")) :: rest, right :: left :: below) => parse(rest, Apply(word.head, left, right) :: below)
    case (word :: rest, _) => parse(rest, word.toIntOption.fold[Term](Name(word))(Number(_)) :: stack)
    case _ => Left(s"${stack.size} terms are left over")
  }

  lazy val table: Map[Int, Option[BigDecimal]] =
    (for (x <- 1 to 9; term <- parse(List("x", "x", "*", "1", "+")).toOption)
      yield x -> evaluate[Option](term, Map("x" -> BigDecimal(x)).get)).toMap
}
